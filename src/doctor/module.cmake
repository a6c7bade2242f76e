convnet_module(doctor)
convnet_optimise_lightly(doctor)
