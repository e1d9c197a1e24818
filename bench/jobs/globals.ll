%class.CNUMBER = type { ptr, i32, [4 x i16] }
$tableNUMBER = comdat any
@nameNUMBER = private unnamed_addr constant [12 x i8] c"a message\0A\00\00", align 1
@tableNUMBER = linkonce_odr constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr @nameNUMBER, ptr @methodNUMBER] }, comdat, align 8
@objectNUMBER = global %class.CNUMBER { ptr @tableNUMBER, i32 NUMBER, [4 x i16] [i16 1, i16 2, i16 3, i16 4] }, align 8
@countNUMBER = internal global i64 NUMBER, align 8
declare noundef i32 @methodNUMBER(ptr noundef nonnull align 8, i64 noundef) nounwind
