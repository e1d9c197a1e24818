// ROUNDTRIP
module {
}
