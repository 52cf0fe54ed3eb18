// Assembled as part of package runtime.

// gcWriteBarrierFiltered shows the collector what it needs of a write that replaces the pointer R12 with R11. It keeps the other
// integer registers, as gcWriteBarrier1 does.
//
// A write that changes nothing needs no record. Nor does the new pointer once this goroutine's stack has been scanned:
// whatever such a goroutine holds is marked in this cycle even if it is never stored.
TEXT ·gcWriteBarrierFiltered<ABIInternal>(SB),NOSPLIT|NOFRAME,$0
	CMPQ	R11, R12
	JEQ	done
	CMPB	g_gcscandone(R14), $0
	JEQ	both
	TESTQ	R12, R12
	JEQ	done
	CALL	runtime·gcWriteBarrier1<ABIInternal>(SB)
	MOVQ	R12, (R11)
done:
	RET
both:
	PUSHQ	R11
	CALL	runtime·gcWriteBarrier2<ABIInternal>(SB)
	MOVQ	R12, (R11)
	POPQ	R12
	MOVQ	R12, 8(R11)
	RET
