// Assembled as part of package runtime.

// gcWriteBarrierFiltered does what it does in barrier_amd64.s, for a write that replaces the pointer R24 with R25.
TEXT ·gcWriteBarrierFiltered<ABIInternal>(SB),NOSPLIT,$8
	CMP	R24, R25
	BEQ	done
	MOVBU	g_gcscandone(g), R27
	CBZ	R27, both
	CBZ	R24, done
	CALL	runtime·gcWriteBarrier1<ABIInternal>(SB)
	MOVD	R24, (R25)
done:
	RET
both:
	MOVD	R25, new-8(SP)
	CALL	runtime·gcWriteBarrier2<ABIInternal>(SB)
	MOVD	new-8(SP), R27
	STP	(R24, R27), (R25)
	RET
