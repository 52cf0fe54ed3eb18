#include "textflag.h"

TEXT ·relabel(SB), NOSPLIT, $0-16
	MOVD f+0(FP), R0
	MOVD R0, ret+8(FP)
	RET
