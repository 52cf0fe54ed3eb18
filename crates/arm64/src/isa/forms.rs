//! The instructions that this target uses, but for loads and stores: the bits that each always has, and how Go's
//! assembler spells it. `text::fields` says what the names in braces stand for.
//!
//! The first form that matches a word is its name, so aliases come before what they stand for.

macro_rules! forms {
    ($($($name:ident)? = $bits:literal $syntax:literal;)*) => {
        $($(pub(crate) const $name: u32 = $bits;)?)*
        pub(crate) const ALL: &[(u32, &str)] = &[$(($bits, $syntax)),*];
    };
}

/// These turn `ADD` into `SUB` and back, and `AND`, `ORR` and `EOR` into the forms that invert `Rm`.
pub(crate) const SUBTRACTS: u32 = 1 << 30;
pub(crate) const INVERTS: u32 = 1 << 21;
/// Makes `ADD` or `SUB` extend `Rm`. `Rn` can then be the stack pointer, and so can `Rd` unless it sets the flags.
pub(crate) const EXTENDED: u32 = 1 << 21;
/// With `EXTENDED`: all of `Rm`.
pub(crate) const WHOLE: u32 = 3 << 13;

/// The form of `ADD`, `SUB`, `AND` or one of their kin that takes a constant in place of `Rm`.
pub(crate) const fn with_immediate(form: u32) -> u32 {
    form ^ if form & 1 << 24 != 0 { 0x1a00_0000 } else { 0x1800_0000 }
}

forms! {
    CMP = 0x6b00_001f "CMP{w} {shifted}, {n}";
    = 0x2b00_001f "CMN{w} {shifted}, {n}";
    NEG = 0x4b00_03e0 "NEG{w} {shifted}, {d}";
    ADD = 0x0b00_0000 "ADD{w} {shifted}, {n}, {d}";
    ADDS = 0x2b00_0000 "ADDS{w} {shifted}, {n}, {d}";
    SUB = 0x4b00_0000 "SUB{w} {shifted}, {n}, {d}";
    SUBS = 0x6b00_0000 "SUBS{w} {shifted}, {n}, {d}";
    = 0x6b20_001f "CMP{w} {extended}, {n|sp}";
    = 0x0b20_0000 "ADD{w} {extended}, {n|sp}, {d|sp}";
    = 0x4b20_0000 "SUB{w} {extended}, {n|sp}, {d|sp}";
    = 0x6b20_0000 "SUBS{w} {extended}, {n|sp}, {d}";
    = 0x7100_001f "CMP{w} {imm12}, {n|sp}";
    = 0x3100_001f "CMN{w} {imm12}, {n|sp}";
    = 0x9100_03e0 "MOVD RSP, {d|sp}";
    = 0x9100_001f "MOVD {n|sp}, RSP";
    = 0x1100_0000 "ADD{w} {imm12}, {n|sp}, {d|sp}";
    = 0x3100_0000 "ADDS{w} {imm12}, {n|sp}, {d}";
    = 0x5100_0000 "SUB{w} {imm12}, {n|sp}, {d|sp}";
    = 0x7100_0000 "SUBS{w} {imm12}, {n|sp}, {d}";
    ADCS = 0x3a00_0000 "ADCS{w} {m}, {n}, {d}";
    SBCS = 0x7a00_0000 "SBCS{w} {m}, {n}, {d}";

    MOV = 0xaa00_03e0 "MOVD {m}, {d}";
    MVN = 0x2a20_03e0 "MVN{w} {shifted}, {d}";
    TST = 0x6a00_001f "TST{w} {shifted}, {n}";
    = 0x6a20_001f "BICS{w} {shifted}, {n}, ZR";
    AND = 0x0a00_0000 "AND{w} {shifted}, {n}, {d}";
    = 0x0a20_0000 "BIC{w} {shifted}, {n}, {d}";
    ORR = 0x2a00_0000 "ORR{w} {shifted}, {n}, {d}";
    = 0x2a20_0000 "ORN{w} {shifted}, {n}, {d}";
    EOR = 0x4a00_0000 "EOR{w} {shifted}, {n}, {d}";
    = 0x4a20_0000 "EON{w} {shifted}, {n}, {d}";
    MOV_MASK = 0x3200_03e0 "MOV{W|D} {mask}, {d|sp}";
    = 0x7200_001f "TST{w} {mask}, {n}";
    = 0x1200_0000 "AND{w} {mask}, {n}, {d|sp}";
    = 0x3200_0000 "ORR{w} {mask}, {n}, {d|sp}";
    = 0x5200_0000 "EOR{w} {mask}, {n}, {d|sp}";
    MOVN = 0x1280_0000 "MOV{W|D} {inverted piece}, {d}";
    MOVZ = 0x5280_0000 "MOV{W|D} {piece}, {d}";
    MOVK = 0x7280_0000 "MOVK{w} {shifted piece}, {d}";
    ADRP = 0x9000_0000 "ADRP 0(PC), {d}";

    SBFM = 0x1300_0000 "{bit field}, {d}";
    BFM = 0x3300_0000 "{bit field}, {d}";
    UBFM = 0x5300_0000 "{bit field}, {d}";
    EXTR = 0x1380_0000 "EXTR{w} {lowest}, {m}, {n}, {d}";
    LSLV = 0x1ac0_2000 "LSL{w} {m}, {n}, {d}";
    LSRV = 0x1ac0_2400 "LSR{w} {m}, {n}, {d}";
    ASRV = 0x1ac0_2800 "ASR{w} {m}, {n}, {d}";
    RORV = 0x1ac0_2c00 "ROR{w} {m}, {n}, {d}";
    RBIT = 0x5ac0_0000 "RBIT{w} {n}, {d}";
    REV16 = 0x5ac0_0400 "REV16{w} {n}, {d}";
    REV32 = 0x5ac0_0800 "REVW {n}, {d}";
    REV64 = 0xdac0_0c00 "REV {n}, {d}";
    CLZ = 0x5ac0_1000 "CLZ{w} {n}, {d}";

    MUL = 0x1b00_7c00 "MUL{w} {m}, {n}, {d}";
    = 0x9b20_7c00 "SMULL {m}, {n}, {d}";
    = 0x9ba0_7c00 "UMULL {m}, {n}, {d}";
    MADD = 0x1b00_0000 "MADD{w} {m}, {a}, {n}, {d}";
    = 0x1b00_8000 "MSUB{w} {m}, {a}, {n}, {d}";
    SMADDL = 0x9b20_0000 "SMADDL {m}, {a}, {n}, {d}";
    = 0x9b20_8000 "SMSUBL {m}, {a}, {n}, {d}";
    UMADDL = 0x9ba0_0000 "UMADDL {m}, {a}, {n}, {d}";
    = 0x9ba0_8000 "UMSUBL {m}, {a}, {n}, {d}";
    SMULH = 0x9b40_7c00 "SMULH {m}, {n}, {d}";
    UMULH = 0x9bc0_7c00 "UMULH {m}, {n}, {d}";
    UDIV = 0x1ac0_0800 "UDIV{w} {m}, {n}, {d}";
    SDIV = 0x1ac0_0c00 "SDIV{w} {m}, {n}, {d}";

    CSET_UNLESS = 0x9a9f_07e0 "CSET {unless}, {d}";
    CSEL = 0x1a80_0000 "CSEL{w} {if}, {n}, {m}, {d}";
    CSINC = 0x1a80_0400 "CSINC{w} {if}, {n}, {m}, {d}";
    CSINV = 0x5a80_0000 "CSINV{w} {if}, {n}, {m}, {d}";
    CSNEG = 0x5a80_0400 "CSNEG{w} {if}, {n}, {m}, {d}";
    CCMP = 0x7a40_0000 "CCMP{w} {if}, {n}, {m}, {flags}";
    CCMP_SMALL = 0x7a40_0800 "CCMP{w} {if}, {n}, {imm5}, {flags}";
    CCMN_SMALL = 0x3a40_0800 "CCMN{w} {if}, {n}, {imm5}, {flags}";

    B = 0x1400_0000 "JMP {target26}";
    BL = 0x9400_0000 "CALL {target26}";
    B_COND = 0x5400_0000 "B{branch if} {target19}";
    CBZ = 0x3400_0000 "CBZ{w} {d}, {target19}";
    = 0x3500_0000 "CBNZ{w} {d}, {target19}";
    TBZ = 0x3600_0000 "TBZ {bit}, {d}, {target14}";
    TBNZ = 0x3700_0000 "TBNZ {bit}, {d}, {target14}";
    BR = 0xd61f_0000 "JMP ({n})";
    BLR = 0xd63f_0000 "CALL ({n})";
    RET = 0xd65f_03c0 "RET";
    NOP = 0xd503_201f "NOOP";
    UNDEFINED = 0x0000_0000 "UNDEF";

    DMB_STORES = 0xd503_3ebf "DMB $14";
    PREFETCH = 0xf980_0000 "PRFM ({n|sp}), PLDL1KEEP";
    PREFETCH_STREAM = 0xf980_0001 "PRFM ({n|sp}), PLDL1STRM";
    LDAR = 0x08df_fc00 "LDAR{size} ({n|sp}), {d}";
    STLR = 0x089f_fc00 "STLR{size} {d}, ({n|sp})";
    LDAXR = 0x085f_fc00 "LDAXR{size} ({n|sp}), {d}";
    STLXR = 0x0800_fc00 "STLXR{size} {d}, ({n|sp}), {m}";
    CASAL = 0x08e0_fc00 "CASAL{size|D} {m}, ({n|sp}), {d}";
    SWPAL = 0x38e0_8000 "SWPAL{size|D} {m}, ({n|sp}), {d}";
    LDADDAL = 0x38e0_0000 "LDADDAL{size|D} {m}, ({n|sp}), {d}";
    LDCLRAL = 0x38e0_1000 "LDCLRAL{size|D} {m}, ({n|sp}), {d}";
    LDSETAL = 0x38e0_3000 "LDORAL{size|D} {m}, ({n|sp}), {d}";

    FMUL = 0x1e20_0800 "FMUL{p} {fm}, {fn}, {fd}";
    FDIV = 0x1e20_1800 "FDIV{p} {fm}, {fn}, {fd}";
    FADD = 0x1e20_2800 "FADD{p} {fm}, {fn}, {fd}";
    FSUB = 0x1e20_3800 "FSUB{p} {fm}, {fn}, {fd}";
    FMAX = 0x1e20_4800 "FMAX{p} {fm}, {fn}, {fd}";
    FMIN = 0x1e20_5800 "FMIN{p} {fm}, {fn}, {fd}";
    FNMUL = 0x1e20_8800 "FNMUL{p} {fm}, {fn}, {fd}";
    FMADD = 0x1f00_0000 "FMADD{p} {fm}, {fa}, {fn}, {fd}";
    FMSUB = 0x1f00_8000 "FMSUB{p} {fm}, {fa}, {fn}, {fd}";
    FNMADD = 0x1f20_0000 "FNMADD{p} {fm}, {fa}, {fn}, {fd}";
    FNMSUB = 0x1f20_8000 "FNMSUB{p} {fm}, {fa}, {fn}, {fd}";
    FMOV = 0x1e20_4000 "FMOV{p} {fn}, {fd}";
    FABS = 0x1e20_c000 "FABS{p} {fn}, {fd}";
    FNEG = 0x1e21_4000 "FNEG{p} {fn}, {fd}";
    FSQRT = 0x1e21_c000 "FSQRT{p} {fn}, {fd}";
    FRINTN = 0x1e24_4000 "FRINTN{p} {fn}, {fd}";
    FRINTP = 0x1e24_c000 "FRINTP{p} {fn}, {fd}";
    FRINTM = 0x1e25_4000 "FRINTM{p} {fn}, {fd}";
    FRINTZ = 0x1e25_c000 "FRINTZ{p} {fn}, {fd}";
    FRINTA = 0x1e26_4000 "FRINTA{p} {fn}, {fd}";
    FCVT_TO_DOUBLE = 0x1e22_c000 "FCVTSD {fn}, {fd}";
    FCVT_TO_SINGLE = 0x1e62_4000 "FCVTDS {fn}, {fd}";
    FCMP = 0x1e20_2000 "FCMP{p} {fm}, {fn}";
    FCMP_ZERO = 0x1e20_2008 "FCMP{p} $(0.0), {fn}";
    FCSEL = 0x1e20_0c00 "FCSEL{p} {if}, {fn}, {fm}, {fd}";
    FMOV_SMALL = 0x1e20_1000 "FMOV{p} {float}, {fd}";
    SCVTF = 0x1e22_0000 "SCVTF{w}{p} {n}, {fd}";
    UCVTF = 0x1e23_0000 "UCVTF{w}{p} {n}, {fd}";
    FCVTZS = 0x1e38_0000 "FCVTZS{p}{w} {fn}, {d}";
    FCVTZU = 0x1e39_0000 "FCVTZU{p}{w} {fn}, {d}";
    FMOV_TO_INTEGER = 0x1e26_0000 "FMOV{both} {fn}, {d}";
    FMOV_FROM_INTEGER = 0x1e27_0000 "FMOV{both} {n}, {fd}";

    VADD = 0x4e20_8400 "VADD {vm}.{lanes}, {vn}.{lanes}, {vd}.{lanes}";
    VSUB = 0x6e20_8400 "VSUB {vm}.{lanes}, {vn}.{lanes}, {vd}.{lanes}";
    VMUL = 0x4e20_9c00 "VMUL {vm}.{lanes}, {vn}.{lanes}, {vd}.{lanes}";
    VMLA = 0x4e20_9400 "VMLA {vm}.{lanes}, {vn}.{lanes}, {vd}.{lanes}";
    VSMAX = 0x4e20_6400 "VSMAX {vm}.{lanes}, {vn}.{lanes}, {vd}.{lanes}";
    VSMIN = 0x4e20_6c00 "VSMIN {vm}.{lanes}, {vn}.{lanes}, {vd}.{lanes}";
    VUMAX = 0x6e20_6400 "VUMAX {vm}.{lanes}, {vn}.{lanes}, {vd}.{lanes}";
    VUMIN = 0x6e20_6c00 "VUMIN {vm}.{lanes}, {vn}.{lanes}, {vd}.{lanes}";
    VCMEQ = 0x6e20_8c00 "VCMEQ {vm}.{lanes}, {vn}.{lanes}, {vd}.{lanes}";
    VCMGT = 0x4e20_3400 "VCMGT {vm}.{lanes}, {vn}.{lanes}, {vd}.{lanes}";
    VCMHI = 0x6e20_3400 "VCMHI {vm}.{lanes}, {vn}.{lanes}, {vd}.{lanes}";
    VSSHL = 0x4e20_4400 "VSSHL {vm}.{lanes}, {vn}.{lanes}, {vd}.{lanes}";
    VUSHL = 0x6e20_4400 "VUSHL {vm}.{lanes}, {vn}.{lanes}, {vd}.{lanes}";
    VNEG = 0x6e20_b800 "VNEG {vn}.{lanes}, {vd}.{lanes}";
    VAND = 0x4e20_1c00 "VAND {vm}.B16, {vn}.B16, {vd}.B16";
    VORR = 0x4ea0_1c00 "VORR {vm}.B16, {vn}.B16, {vd}.B16";
    VEOR = 0x6e20_1c00 "VEOR {vm}.B16, {vn}.B16, {vd}.B16";
    VBSL = 0x6e60_1c00 "VBSL {vm}.B16, {vn}.B16, {vd}.B16";
    VBIT = 0x6ea0_1c00 "VBIT {vm}.B16, {vn}.B16, {vd}.B16";
    VBIF = 0x6ee0_1c00 "VBIF {vm}.B16, {vn}.B16, {vd}.B16";
    VREV16 = 0x4e20_1800 "VREV16 {vn}.B16, {vd}.B16";
    VREV32 = 0x6e20_0800 "VREV32 {vn}.B16, {vd}.B16";
    VREV64 = 0x4e20_0800 "VREV64 {vn}.B16, {vd}.B16";
    VEXT = 0x6e00_0000 "VEXT {byte index}, {vm}.B16, {vn}.B16, {vd}.B16";
    VMOVI = 0x4f00_e400 "VMOVI {byte}, {vd}.B16";
    VCNT = 0x0e20_5800 "VCNT {vn}.B8, {vd}.B8";
    VUADDLV = 0x2e30_3800 "VUADDLV {vn}.B8, {vd}";
    VDUP = 0x4e00_0c00 "VDUP {n}, {vd}.{copies}";
    VDUP_FIRST = 0x4e00_0400 "VDUP {vn}.{first}, {vd}.{copies}";
    VXTN = 0x0e21_2800 "VXTN {vn}.{doubled}, {vd}.{half}";
    VSQXTN = 0x0e21_4800 "VSQXTN {vn}.{doubled}, {vd}.{half}";
    VUMULL = 0x2e20_c000 "VUMULL {vm}.{half}, {vn}.{half}, {vd}.{doubled}";
    VSMULL = 0x0e20_c000 "VSMULL {vm}.{half}, {vn}.{half}, {vd}.{doubled}";
    VSADDW = 0x0e20_1000 "VSADDW {vm}.{half}, {vn}.{doubled}, {vd}.{doubled}";
    VUADDW = 0x2e20_1000 "VUADDW {vm}.{half}, {vn}.{doubled}, {vd}.{doubled}";
    VSHL = 0x4f00_5400 "VSHL {left}, {vn}.{shift lanes}, {vd}.{shift lanes}";
    VUSHR = 0x6f00_0400 "VUSHR {right}, {vn}.{shift lanes}, {vd}.{shift lanes}";
    VSSHR = 0x4f00_0400 "VSSHR {right}, {vn}.{shift lanes}, {vd}.{shift lanes}";
    VUSHLL = 0x2f00_a400 "VUSHLL {left}, {vn}.{shift half}, {vd}.{shift doubled}";
    VSSHLL = 0x0f00_a400 "VSSHLL {left}, {vn}.{shift half}, {vd}.{shift doubled}";
    VSHRN = 0x0f00_8400 "VSHRN {right}, {vn}.{shift doubled}, {vd}.{shift half}";
    VFADD = 0x4e20_d400 "VFADD {vm}.{floats}, {vn}.{floats}, {vd}.{floats}";
    VFSUB = 0x4ea0_d400 "VFSUB {vm}.{floats}, {vn}.{floats}, {vd}.{floats}";
    VFMUL = 0x6e20_dc00 "VFMUL {vm}.{floats}, {vn}.{floats}, {vd}.{floats}";
    VFDIV = 0x6e20_fc00 "VFDIV {vm}.{floats}, {vn}.{floats}, {vd}.{floats}";
    VFMLA = 0x4e20_cc00 "VFMLA {vm}.{floats}, {vn}.{floats}, {vd}.{floats}";
    VFMLS = 0x4ea0_cc00 "VFMLS {vm}.{floats}, {vn}.{floats}, {vd}.{floats}";
    VFCMEQ = 0x4e20_e400 "VFCMEQ {vm}.{floats}, {vn}.{floats}, {vd}.{floats}";
    VFCMGE = 0x6e20_e400 "VFCMGE {vm}.{floats}, {vn}.{floats}, {vd}.{floats}";
    VFCMGT = 0x6ea0_e400 "VFCMGT {vm}.{floats}, {vn}.{floats}, {vd}.{floats}";
    VFSQRT = 0x6ea1_f800 "VFSQRT {vn}.{floats}, {vd}.{floats}";
    VSCVTF = 0x4e21_d800 "VSCVTF {vn}.{floats}, {vd}.{floats}";
    VFCVTZS = 0x4ea1_b800 "VFCVTZS {vn}.{floats}, {vd}.{floats}";
    VFCVTL = 0x0e61_7800 "VFCVTL {vn}.S2, {vd}.D2";
    VFCVTN = 0x0e61_6800 "VFCVTN {vn}.D2, {vd}.S2";
}
