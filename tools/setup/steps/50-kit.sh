# What the host's kit is built with, beside clang.
install_debian g++ make cmake g++-mingw-w64-x86-64-win32
