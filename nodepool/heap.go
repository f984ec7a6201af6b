package nodepool

// heap is a binary min-heap. container/heap would cost an interface call for each comparison.
type heap[T any] struct {
	items []T
	less  func(a, b T) bool
}

func (h *heap[T]) order() {
	for i := len(h.items)/2 - 1; i >= 0; i-- {
		h.sink(i)
	}
}

func (h *heap[T]) empty() bool { return len(h.items) == 0 }
func (h *heap[T]) top() T      { return h.items[0] }

// fixTop restores the order after the top has changed, or drops the top if it is not to be kept.
func (h *heap[T]) fixTop(keep bool) {
	if last := len(h.items) - 1; !keep {
		h.items[0] = h.items[last]
		h.items = h.items[:last]
	}
	h.sink(0)
}

func (h *heap[T]) sink(i int) {
	for items := h.items; ; {
		child := 2*i + 1
		if child+1 < len(items) && h.less(items[child+1], items[child]) {
			child++
		}
		if child >= len(items) || !h.less(items[child], items[i]) {
			return
		}
		items[i], items[child], i = items[child], items[i], child
	}
}
