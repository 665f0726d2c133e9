"""The calling conventions of LLVM 22, and what each can be asked to do."""
import dataclasses

VECTORS = ("<4 x i32>", "<2 x double>")
INTEGERS = ("i8", "i16", "i32", "i64", "ptr")
SCALARS = INTEGERS + ("float", "double")
MAX_ARGUMENTS = 20


@dataclasses.dataclass(frozen=True)
class Convention:
    name: str
    # Pairs of a set of types and the most arguments that may have one of them.
    arguments: tuple = ((SCALARS + VECTORS, MAX_ARGUMENTS),)
    results: tuple = ("void",) + SCALARS + VECTORS
    attributes: tuple = ()  # that one pointer argument each may have
    leading: tuple = ()  # (type, constant) of arguments that must come first
    features: str = ""
    # Tail calls: "sibling" if they are optional, "same" if musttail works between equal
    # signatures, and "any" if the callee pops so that the signatures may differ.
    tail_calls: str = "same"
    jumps_indirectly: bool = True  # whether a register is left for a tail call's target
    # The unwinder and the lazy binder know only the C convention. They lose what is preserved
    # beyond it, and the binder also what is passed in its scratch registers.
    unwinds: bool = True
    binds_lazily: bool = True
    # Whether it leaves alone the register from which a realigned, dynamic frame is addressed.
    keeps_base_pointer: bool = True


def preserving(name, **rest):
    """An epilogue may restore argument registers, so musttail cannot change their values."""
    return Convention(name, unwinds=False, binds_lazily=False, tail_calls="sibling", **rest)


def ghc(word, words, *floating):
    return Convention("ghccc", (((word, "ptr"), words), *floating), ("void", word),
                      keeps_base_pointer=False)


def hipe(word):
    """The prologue finds the stack's limit through the second argument."""
    return Convention("cc 11", (((word,), 7),), (f"{{{word}, {word}, {word}}}",),
                      leading=((word, "1"), (word, f"ptrtoint (ptr @hipe_process to {word})")),
                      keeps_base_pointer=False)


def common(popped=((SCALARS + VECTORS, MAX_ARGUMENTS),)):
    """`popped` gives the arguments of the conventions whose callee pops them."""
    swift = ("swiftself", "swiftasync")
    return [
        Convention("ccc"),
        Convention("fastcc"),
        Convention("tailcc", popped, tail_calls="any"),
        Convention("swiftcc", attributes=swift),
        Convention("swifttailcc", popped, attributes=swift, tail_calls="any"),
    ]


# On x86, LLVM's caller and callee disagree about how much is popped if an argument on the stack
# is aligned to more than a word. These keep such arguments in registers, or do without.
X64_POPPED = ((INTEGERS, 16), (("float", "double") + VECTORS, 8))
I386_POPPED = ((INTEGERS + ("float",), MAX_ARGUMENTS),)

REGCALL = preserving("x86_regcallcc", keeps_base_pointer=False)
ARM = common() + [
    # At -O0, LLVM refuses to return a value from it.
    dataclasses.replace(ghc("i32", 8, (("float",), 2), (("double",), 2)), results=("void",)),
    preserving("preserve_mostcc"),
    preserving("preserve_allcc"),
    preserving("cxx_fast_tlscc"),
    Convention("arm_aapcscc"),
    Convention("arm_aapcs_vfpcc"),
    Convention("arm_apcscc"),
]
CONVENTIONS = {
    "x64": common(X64_POPPED) + [
        ghc("i64", 10, (("float", "double") + VECTORS, 6)),
        hipe("i64"),
        Convention("preserve_nonecc", binds_lazily=False, jumps_indirectly=False,
                   keeps_base_pointer=False),
        preserving("preserve_mostcc"),
        # These two save xmm arguments as if they died there, which the machine verifier rejects.
        preserving("preserve_allcc", arguments=((INTEGERS, MAX_ARGUMENTS),)),
        preserving("coldcc", arguments=((INTEGERS, MAX_ARGUMENTS),), results=INTEGERS),
        preserving("cxx_fast_tlscc"),
        preserving("win64cc"),
        Convention("x86_64_sysvcc"),
        REGCALL,
        preserving("x86_vectorcallcc"),
        preserving("intel_ocl_bicc"),
        preserving("anyregcc", arguments=(), results=("void",)),
    ],
    "i386": common(I386_POPPED) + [
        ghc("i32", 4),
        dataclasses.replace(hipe("i32"), jumps_indirectly=False, binds_lazily=False),
        Convention("coldcc"),
        Convention("x86_stdcallcc", ((SCALARS, MAX_ARGUMENTS),)),
        Convention("x86_fastcallcc", ((SCALARS, MAX_ARGUMENTS),)),
        Convention("x86_thiscallcc", ((SCALARS, MAX_ARGUMENTS),)),
        REGCALL,
        preserving("x86_vectorcallcc", arguments=((SCALARS, MAX_ARGUMENTS),)),
        preserving("intel_ocl_bicc"),
    ],
    "a64": common() + [
        ghc("i64", 10, (("float",), 4), (("double",), 4), (VECTORS, 2)),
        Convention("preserve_nonecc", binds_lazily=False),
        preserving("preserve_mostcc"),
        preserving("preserve_allcc"),
        preserving("cxx_fast_tlscc"),
        preserving("win64cc"),
        preserving("aarch64_vector_pcs"),
        preserving("aarch64_sve_vector_pcs", features="+sve"),
    ],
    "arm": ARM,
    "thumb": ARM,
}
