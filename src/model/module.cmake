convnet_module(model)
