/* The drivers include this file when ccache runs them.
 *
 * ccache hashes the compiler and its arguments, but not FPCHAIN_FLAGS or the
 * plugin. Its direct mode would reuse an object without running the driver at
 * all; a file that mentions __TIME__, as this comment does, turns that mode
 * off. ccache then hashes the preprocessor's output, and the key is in there.
 */
#ifdef FPCHAIN_CCACHE_KEY
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wpedantic"
#ident FPCHAIN_CCACHE_KEY
#pragma clang diagnostic pop
#endif
