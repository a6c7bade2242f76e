# No version is asked for: oneDNN's package would take "2.6" to exclude 3.x.
find_package(dnnl REQUIRED CONFIG)
if(dnnl_VERSION VERSION_LESS 2.6)
  message(FATAL_ERROR "convnet needs oneDNN 2.6 or later, and found ${dnnl_VERSION} in ${dnnl_DIR}")
endif()
# Workers hold oneDNN to one thread through OpenMP. Under any other runtime it would start threads
# of its own, and results would depend on their number.
if(NOT DNNL_CPU_RUNTIME MATCHES "^(OMP|SEQ)$")
  message(FATAL_ERROR "convnet needs a build of oneDNN for OpenMP, and the one in ${dnnl_DIR} is "
                      "for ${DNNL_CPU_RUNTIME}. From conda-forge, install 'onednn=*=omp*'.")
endif()
pkg_check_modules(highway REQUIRED IMPORTED_TARGET GLOBAL libhwy>=1.0.3)
convnet_module(engine DNNL::dnnl PkgConfig::highway)

# Highway includes each of these files again for every instruction set.
file(GLOB kernels CONFIGURE_DEPENDS src/engine/kernels/*.cpp)
set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Unoptimised, the products would make a debug build a hundred times slower.
set_source_files_properties(src/engine/kernels/products.cpp PROPERTIES COMPILE_OPTIONS -O2)
# GCC interleaves independent chains of arithmetic only if asked. -O3 doubles the time to compile
# them, for no gain.
set_source_files_properties(src/engine/kernels/channels.cpp PROPERTIES COMPILE_OPTIONS
                            "$<$<CONFIG:Release>:-O2>;$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
# Fusing is written out where it is meant, so that a loop's body and its tail round alike.
target_compile_options(convnet_engine PRIVATE -ffp-contract=off)
