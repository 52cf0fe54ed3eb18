//! The runtime functions that Go's operations become, and what each does with the pointers it is given.
//!
//! Their source hides these effects behind `unsafe`, so analyses take them from this table. Operands and results are
//! numbered as scalars.

/// One way in which a pointer operand gets around.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// The operand itself is kept on the heap.
    Keeps(u8),
    /// The pointers that the operand points at are copied to the heap.
    KeepsContents(u8),
    /// The first result may be the operand.
    Returns(u8),
}

macro_rules! helpers {
    ($($variant:ident $name:literal $(@$pure:ident)? [$($flow:expr),*],)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Helper { $($variant,)* }

        impl Helper {
            pub const ALL: &[Helper] = &[$(Helper::$variant,)*];

            /// Its name in package `runtime`.
            pub fn name(self) -> &'static str {
                match self { $(Helper::$variant => $name,)* }
            }

            pub fn flows(self) -> &'static [Flow] {
                use Flow::*;
                match self { $(Helper::$variant => &[$($flow),*],)* }
            }

            /// Whether it leaves alone all memory that existed before, and does not synchronize.
            pub fn only_reads(self) -> bool {
                match self { $(Helper::$variant => false $(|| helpers!(@$pure))?,)* }
            }
        }
    };
    (@reads) => { true };
}

helpers! {
    NewObject "newobject" @reads [],
    MakeSlice "makeslice" @reads [],
    GrowSlice "growslice" @reads [],
    GrowPointerSlice "growslice" @reads [KeepsContents(0)],
    Presize "growsliceAhead" @reads [],
    PresizePointers "growsliceAhead" @reads [KeepsContents(0)],
    MoveSlice "moveSliceNoCapNoScan" @reads [],
    MovePointerSlice "moveSliceNoCap" @reads [KeepsContents(1)],
    Memmove "memmove" [],
    Memclr "memclrNoHeapPointers" [],
    MemclrPointers "memclrHasPointers" [],
    TypedMemmove "typedmemmove" [KeepsContents(2)],
    TypedMemclr "typedmemclr" [],
    TypedSliceCopy "typedslicecopy" [KeepsContents(3)],

    Memequal "memequal" @reads [],
    CompareStrings "cmpstring" @reads [],
    IfaceEq "ifaceeq" @reads [],
    EfaceEq "efaceeq" @reads [],
    Concat2 "concatstring2" [Returns(0)],
    Concat3 "concatstring3" [Returns(0)],
    Concat4 "concatstring4" [Returns(0)],
    Concat5 "concatstring5" [Returns(0)],
    Concat "concatstrings" [Returns(0)],
    ConcatBytes "concatbytes" [Returns(0)],
    RuneToString "intstring" [Returns(0)],
    BytesToString "slicebytetostring" [Returns(0)],
    RunesToString "slicerunetostring" [Returns(0)],
    StringToBytes "stringtoslicebyte" [Returns(0)],
    StringToRunes "stringtoslicerune" [Returns(0)],
    DecodeRune "decoderune" @reads [],
    CountRunes "countrunes" @reads [],
    ComplexDiv "complex128div" @reads [],
    MinFloat32 "fmin32" @reads [],
    MinFloat64 "fmin64" @reads [],
    MaxFloat32 "fmax32" @reads [],
    MaxFloat64 "fmax64" @reads [],

    Box16 "convT16" @reads [],
    Box32 "convT32" @reads [],
    Box64 "convT64" @reads [],
    BoxString "convTstring" @reads [Keeps(0)],
    BoxSlice "convTslice" @reads [Keeps(0)],
    TypeAssert "typeAssert" @reads [],

    MakeMap "makemap" [Returns(2)],
    MakeMapSmall "makemap_small" @reads [],
    Rand "rand" @reads [],
    MapGet "mapaccess1" @reads [],
    MapGet32 "mapaccess1_fast32" @reads [],
    MapGet64 "mapaccess1_fast64" @reads [],
    MapGetString "mapaccess1_faststr" @reads [],
    MapGetLarge "mapaccess1_fat" @reads [],
    MapFind "mapaccess2" @reads [],
    MapFind32 "mapaccess2_fast32" @reads [],
    MapFind64 "mapaccess2_fast64" @reads [],
    MapFindString "mapaccess2_faststr" @reads [],
    MapFindLarge "mapaccess2_fat" @reads [],
    MapAssign "mapassign" [KeepsContents(2)],
    MapAssign32 "mapassign_fast32" [],
    MapAssign64 "mapassign_fast64" [],
    MapAssignPointer "mapassign_fast64ptr" [Keeps(2)],
    MapAssignString "mapassign_faststr" [Keeps(2)],
    MapDelete "mapdelete" [],
    MapDelete32 "mapdelete_fast32" [],
    MapDelete64 "mapdelete_fast64" [],
    MapDeleteString "mapdelete_faststr" [],
    MapClear "mapclear" [],
    MapIterStart "mapIterStart" [],
    MapIterNext "mapIterNext" [],

    MakeChan "makechan" @reads [],
    ChanSend "chansend1" [KeepsContents(1)],
    ChanReceive "chanrecv1" [],
    ChanReceiveOk "chanrecv2" [],
    ChanClose "closechan" [],
    ChanLen "chanlen" [],
    ChanCap "chancap" [],
    SelectSend "selectnbsend" [KeepsContents(1)],
    SelectReceive "selectnbrecv" [],
    Select "selectgo" [],
    Block "block" [],

    Go "newproc" [Keeps(0)],
    Defer "deferproc" [Keeps(0)],
    DeferStack "deferprocStack" [],
    DeferAt "deferprocat" [Keeps(0)],
    DeferFrame "deferrangefunc" [],
    DeferReturn "deferreturn" [],
    Panic "gopanic" [Keeps(1)],
    Recover "gorecover" [],
    PanicAssertEmpty "panicdottypeE" [],
    PanicAssert "panicdottypeI" [],
    PanicAssertNil "panicnildottype" [],
    PanicRangeState "panicrangestate" [],
    PanicWrap "panicwrap" [],

    PrintLock "printlock" [],
    PrintUnlock "printunlock" [],
    PrintSpace "printsp" [],
    PrintNewline "printnl" [],
    PrintBool "printbool" [],
    PrintInt "printint" [],
    PrintUint "printuint" [],
    PrintHex "printhex" [],
    PrintFloat32 "printfloat32" [],
    PrintFloat64 "printfloat64" [],
    PrintComplex64 "printcomplex64" [],
    PrintComplex128 "printcomplex128" [],
    PrintString "printstring" [],
    PrintQuoted "printquoted" [],
    PrintPointer "printpointer" [],
    PrintSlice "printslice" [],
    PrintEface "printeface" [],
    PrintIface "printiface" [],
}
