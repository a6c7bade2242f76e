if(TARGET commands_test)
  add_dependencies(commands_test convnet_commands)
endif()
