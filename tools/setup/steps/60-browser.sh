# The browser that the playground is tested in, and a font for its screenshots.
install_debian chromium fonts-dejavu-core
