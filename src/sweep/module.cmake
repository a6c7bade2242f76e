# Boost.Math is header-only.
find_package(Boost REQUIRED CONFIG)
convnet_module(sweep Boost::headers)
convnet_optimise_lightly(sweep)
