convnet_module(data)
