/** V8 checks only its own version and flags, and crashes on a cache from another system, as the package's would be. */
export const CODE_CACHE_FILE = `cli.${process.platform}-${process.arch}-${process.version}.cache`;
