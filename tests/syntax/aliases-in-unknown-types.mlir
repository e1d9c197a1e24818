// An alias is spelled out, but only once it is defined.
// RUN: opt %s

"a.before"() : () -> !a.b<#size>
#size = 4 : i32
"a.after"() : () -> !a.b<#size>
