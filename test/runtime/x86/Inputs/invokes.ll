declare void @fail()
declare void @in_pad()
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)

define ghccc void @ghc(i32 %a, i32 %b) noinline {
  %same = icmp eq i32 %a, %b
  br i1 %same, label %throw, label %done
throw:
  call void @fail()
  unreachable
done:
  ret void
}

define tailcc void @wide([12 x i32] %words) noinline {
  call void @fail()
  unreachable
}

define tailcc void @narrow(i32 %a, i32 %b) noinline {
  tail call tailcc void @wide([12 x i32] zeroinitializer)
  ret void
}

define i32 @through_ghccc(i32 %step) personality ptr @__gxx_personality_v0 {
  br label %loop
loop:
  %count = phi i32 [0, %0], [%next, %pad]
  %sum = phi i32 [0, %0], [%more, %pad]
  invoke ghccc void @ghc(i32 %count, i32 %count) to label %done unwind label %pad
pad:
  %landed = landingpad {ptr, i32} catch ptr null
  %exception = extractvalue {ptr, i32} %landed, 0
  call ptr @__cxa_begin_catch(ptr %exception)
  call void @in_pad()
  call void @__cxa_end_catch()
  %more = add i32 %sum, %step
  %next = add i32 %count, 1
  %again = icmp ult i32 %next, 100
  br i1 %again, label %loop, label %done
done:
  %result = phi i32 [-1, %loop], [%more, %pad]
  ret i32 %result
}

define i32 @through_tailcc(i32 %step) personality ptr @__gxx_personality_v0 {
  br label %loop
loop:
  %count = phi i32 [0, %0], [%next, %pad]
  %sum = phi i32 [0, %0], [%more, %pad]
  invoke tailcc void @narrow(i32 %count, i32 %count) to label %done unwind label %pad
pad:
  %landed = landingpad {ptr, i32} catch ptr null
  %exception = extractvalue {ptr, i32} %landed, 0
  call ptr @__cxa_begin_catch(ptr %exception)
  call void @in_pad()
  call void @__cxa_end_catch()
  %more = add i32 %sum, %step
  %next = add i32 %count, 1
  %again = icmp ult i32 %next, 100
  br i1 %again, label %loop, label %done
done:
  %result = phi i32 [-1, %loop], [%more, %pad]
  ret i32 %result
}
