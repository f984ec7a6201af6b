package nodepool

// TextSize is about the bytes that the open-ended parts of a request take.
func (r Request) TextSize() (size int64) {
	const header = 16
	add := func(texts ...string) {
		for _, text := range texts {
			size += header + int64(len(text))
		}
	}
	add(r.Machines...)
	for _, constraint := range r.Constraints {
		add(constraint.Label)
		add(constraint.Values...)
	}
	if e := r.StatedExec(); e != nil {
		add(e.Workdir)
		add(e.Command...)
		add(e.DriverCommand...)
		for name, value := range e.Env {
			add(name, value)
		}
	}
	return size
}
