"""Moves a 64-bit library's program headers to a new last segment, whose address
is not its offset, as patchelf does from version 0.18."""
import struct
import sys

HEADER = struct.Struct("<IIQQQQQQ")
PT_LOAD, PT_PHDR, PF_R, PAGE = 1, 6, 4, 4096

data = bytearray(open(sys.argv[1], "rb").read())
table, = struct.unpack_from("<Q", data, 32)
count, = struct.unpack_from("<H", data, 56)
headers = [HEADER.unpack_from(data, table + i * HEADER.size) for i in range(count)]
data[table:table + count * HEADER.size] = bytes(count * HEADER.size)
headers = [header for header in headers if header[0] != PT_PHDR]

data += bytes(-len(data) % PAGE)
offset, address, size = len(data), 1 << 20, 3 * PAGE
headers.append((PT_LOAD, PF_R, offset, address, address, size, size, PAGE))
data += b"".join(HEADER.pack(*header) for header in headers).ljust(size, b"\0")
struct.pack_into("<Q", data, 32, offset)
struct.pack_into("<H", data, 56, len(headers))
open(sys.argv[2], "wb").write(data)
