convnet_module(config)
convnet_optimise_lightly(config)
