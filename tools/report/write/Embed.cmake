# Makes one string of the page and its bundled script, for Html.cpp to include.
file(READ "${SOURCE}/page.html" page)
file(READ "${SOURCE}/page.css" STYLE)
file(READ page.js SCRIPT)
string(CONFIGURE "${page}" page @ONLY)
file(WRITE Page.inc "static const char Page[] = R\"page(${page})page\";\n")
