use std::hint::black_box;

extern "C" {
    fn clock() -> std::os::raw::c_long;
}

#[inline(never)]
fn inner(seed: u32) -> u32 {
    (0..1_000_000).fold(seed, |n, _| n.wrapping_mul(1664525).wrapping_add(n >> 7))
}

#[inline(never)]
fn outer() {
    while unsafe { clock() } < 125_000 {
        black_box(inner(black_box(1)));
    }
}

fn main() {
    outer();
    println!("user flag: {}", cfg!(user_flag));
}
