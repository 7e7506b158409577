package aiodebug

import "slices"

// inTreeOrder returns the indices of nodes with each before its children, and the
// depth of each node. Siblings keep their order. A node whose parent is not among
// nodes is a root.
func inTreeOrder[N any, K comparable](nodes []N, keys func(N) (self, parent K)) (order, depths []int) {
	present := make(map[K]bool, len(nodes))
	for _, n := range nodes {
		self, _ := keys(n)
		present[self] = true
	}
	var todo []int
	children := make(map[K][]int)
	for i, n := range slices.Backward(nodes) {
		if _, parent := keys(n); present[parent] {
			children[parent] = append(children[parent], i)
		} else {
			todo = append(todo, i)
		}
	}
	depths = make([]int, len(nodes))
	for len(todo) > 0 {
		i := todo[len(todo)-1]
		self, _ := keys(nodes[i])
		for _, child := range children[self] {
			depths[child] = depths[i] + 1
		}
		order, todo = append(order, i), append(todo[:len(todo)-1], children[self]...)
	}
	return order, depths
}
