ui = declare_dependency(sources: files('application.c'), dependencies: core)
