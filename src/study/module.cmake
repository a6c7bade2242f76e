# Boost.Math is header-only.
find_package(Boost REQUIRED CONFIG)
convnet_module(study Boost::headers)
