# No version is asked for: oneDNN's package would take "2.6" to exclude 3.x.
find_package(dnnl REQUIRED CONFIG)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET GLOBAL libhwy)
convnet_module(engine DNNL::dnnl PkgConfig::highway)

# Highway includes each of these files again for every instruction set.
file(GLOB kernels CONFIGURE_DEPENDS src/engine/kernels/*.cpp)
set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Fusing is written out where it is meant, so that a loop's body and its tail round alike.
target_compile_options(convnet_engine PRIVATE -ffp-contract=off)
