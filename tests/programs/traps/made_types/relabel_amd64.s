#include "textflag.h"

TEXT ·relabel(SB), NOSPLIT, $0-16
	MOVQ f+0(FP), AX
	MOVQ AX, ret+8(FP)
	RET
