// `function NAME` ends the function before it and begins another.
.macro end
  .ifdef .Lin_function
    close
    .purgem close
  .endif
.endm

.macro function name
  end
  .set .Lin_function, 1
  .macro close
    .size \name, . - \name
  .endm
  .type \name, %function
\name:
.endm
