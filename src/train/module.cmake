convnet_module(train)
