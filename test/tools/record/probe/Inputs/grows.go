// Calls two functions 2,000 times each, while their stacks grow.
package main

import "sync"

//go:noinline
func small(depth int) int {
	if depth == 1 {
		return 0
	}
	return small(depth-1) + 1
}

//go:noinline
func large(depth int) int {
	var room [100]int
	room[depth%100] = depth
	if depth == 1 {
		return 0
	}
	return large(depth-1) + room[depth%7]
}

func main() {
	var all sync.WaitGroup
	for i := 0; i < 20; i++ {
		all.Add(1)
		go func() {
			small(100)
			large(100)
			all.Done()
		}()
	}
	all.Wait()
}
