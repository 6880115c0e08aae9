/* piglit's OpenCL library does not load unless a test defines this. Only its test runner would call it. */
void *piglit_cl_get_test_config(void) { return 0; }
