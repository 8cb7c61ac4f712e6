//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// AVX2 has no 64-bit maximum. This sets acc to max(acc, v), and clobbers tmp.
#define MAX(v, acc, tmp) \
	VPCMPGTQ  acc, v, tmp; \
	VPBLENDVB tmp, v, acc, acc

// This leaves the greatest lane of Y0 in AX.
#define GREATEST_LANE \
	VEXTRACTI128 $1, Y0, X1; \
	MAX(X1, X0, X2); \
	VPSHUFD      $0x4e, X0, X1; \
	MAX(X1, X0, X2); \
	VMOVQ        X0, AX

// This leaves the sum of the lanes of y, whose lower half is x, in AX.
#define SUM_LANES(y, x) \
	VEXTRACTI128 $1, y, X7; \
	VPADDQ       X7, x, x; \
	VPSHUFD      $0x4e, x, X7; \
	VPADDQ       X7, x, x; \
	VMOVQ        x, AX

#define LOWEST(y) \
	VPCMPEQQ y, y, y; \
	VPSLLQ   $63, y, y

// func withinBlocks(times []eventtime.Time, first, last eventtime.Time) (n int, greatest eventtime.Time)
TEXT ·withinBlocks(SB), NOSPLIT, $0-56
	MOVQ         times_base+0(FP), SI
	MOVQ         times_len+8(FP), CX
	VPBROADCASTQ first+24(FP), Y8
	VPBROADCASTQ last+32(FP), Y9
	LOWEST(Y0)
	XORQ         DX, DX

loop:
	VMOVDQU  (SI)(DX*8), Y1
	VMOVDQU  32(SI)(DX*8), Y2
	VPCMPGTQ Y1, Y8, Y3
	VPCMPGTQ Y2, Y8, Y4
	MAX(Y2, Y1, Y5)
	VPCMPGTQ Y9, Y1, Y5
	VPOR     Y3, Y4, Y3
	VPOR     Y3, Y5, Y3
	VPTEST   Y3, Y3
	JNZ      done
	MAX(Y1, Y0, Y5)
	ADDQ     $8, DX
	CMPQ     DX, CX
	JLT      loop

done:
	GREATEST_LANE
	MOVQ DX, n+40(FP)
	MOVQ AX, greatest+48(FP)
	VZEROUPPER
	RET

// func sumBlocks(values []int64) (wrapped uint64, uppers int64)
TEXT ·sumBlocks(SB), NOSPLIT, $0-40
	MOVQ  values_base+0(FP), SI
	MOVQ  values_len+8(FP), CX
	LOWEST(Y8)
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1

loop:
	VMOVDQU (SI), Y2
	VMOVDQU 32(SI), Y3
	VPADDQ  Y2, Y3, Y4
	VPADDQ  Y4, Y0, Y0
	VPXOR   Y8, Y2, Y2
	VPXOR   Y8, Y3, Y3
	VPSRLQ  $32, Y2, Y2
	VPSRLQ  $32, Y3, Y3
	VPADDQ  Y2, Y3, Y4
	VPADDQ  Y4, Y1, Y1
	ADDQ    $64, SI
	SUBQ    $8, CX
	JGT     loop

	SUM_LANES(Y0, X0)
	MOVQ AX, wrapped+24(FP)
	SUM_LANES(Y1, X1)
	MOVQ AX, uppers+32(FP)
	VZEROUPPER
	RET

// func maxBlocks(values []int64, flip int64) int64
TEXT ·maxBlocks(SB), NOSPLIT, $0-40
	MOVQ         values_base+0(FP), SI
	MOVQ         values_len+8(FP), CX
	VPBROADCASTQ flip+24(FP), Y8
	LOWEST(Y0)

loop:
	VPXOR (SI), Y8, Y1
	VPXOR 32(SI), Y8, Y2
	MAX(Y2, Y1, Y3)
	MAX(Y1, Y0, Y3)
	ADDQ  $64, SI
	SUBQ  $8, CX
	JGT   loop

	GREATEST_LANE
	MOVQ AX, ret+32(FP)
	VZEROUPPER
	RET

// This appends the lanes of Y1 and Y2 in a set to the times and the values of the Events at to.
#define APPEND(set, to) \
	MOVQ    set, R11; \
	SHLQ    $5, R11; \
	VMOVDQU (R10)(R11*1), Y3; \
	VPERMD  Y1, Y3, Y4; \
	VPERMD  Y2, Y3, Y5; \
	VMOVDQU Y4, (to); \
	VMOVDQU Y5, (8*const_MostParted+32)(to); \
	POPCNTQ set, R11; \
	LEAQ    (to)(R11*8), to

// func partBlocks(times []eventtime.Time, values unsafe.Pointer, at eventtime.Time, before, rest unsafe.Pointer) int
TEXT ·partBlocks(SB), NOSPLIT, $0-64
	MOVQ         times_base+0(FP), SI
	MOVQ         times_len+8(FP), CX
	MOVQ         values+24(FP), DI
	VPBROADCASTQ at+32(FP), Y8
	MOVQ         before+40(FP), R8
	MOVQ         rest+48(FP), R9
	LEAQ         ·compress(SB), R10
	XORQ         DX, DX

loop:
	VMOVDQU   (SI)(DX*8), Y1
	VMOVDQU   (DI)(DX*8), Y2
	VPCMPGTQ  Y1, Y8, Y3
	VMOVMSKPD Y3, AX
	APPEND(AX, R8)
	XORQ      $15, AX
	APPEND(AX, R9)
	ADDQ      $4, DX
	CMPQ      DX, CX
	JLT       loop

	SUBQ before+40(FP), R8
	SHRQ $3, R8
	MOVQ R8, ret+56(FP)
	VZEROUPPER
	RET

// func prefetch(items unsafe.Pointer, size uintptr, positions unsafe.Pointer, n int)
TEXT ·prefetch(SB), NOSPLIT, $0-32
	MOVQ items+0(FP), DI
	MOVQ size+8(FP), DX
	MOVQ positions+16(FP), SI
	MOVQ n+24(FP), CX
	JMP  test

loop:
	MOVLQSX    (SI), AX
	IMULQ      DX, AX
	PREFETCHT0 (DI)(AX*1)
	ADDQ       $4, SI

test:
	DECQ CX
	JGE  loop
	RET

// func claimBytes(start unsafe.Pointer, size uintptr)
TEXT ·claimBytes(SB), NOSPLIT, $0-16
	MOVQ start+0(FP), AX
	MOVQ size+8(FP), CX
	ADDQ AX, CX
	ANDQ $-64, AX

loop:
	BYTE $0x0f; BYTE $0x0d; BYTE $0x08 // PREFETCHW (AX), which the assembler lacks
	ADDQ $64, AX
	CMPQ AX, CX
	JCS  loop
	RET
