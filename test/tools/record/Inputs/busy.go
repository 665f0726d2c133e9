// Goroutines that recurse, allocate and are preempted.
package main

import "fmt"

var kept []int

//go:noinline
func fib(n int) int {
	if n < 2 {
		return n
	}
	return fib(n-1) + fib(n-2)
}

func work() {
	for {
		kept = make([]int, fib(27)%1000+1000)
	}
}

func main() {
	fmt.Println("ready")
	go work()
	work()
}
