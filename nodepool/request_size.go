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
	if r.Exec != nil {
		add(r.Exec.Workdir)
		add(r.Exec.Command...)
		add(r.Exec.DriverCommand...)
		for name, value := range r.Exec.Env {
			add(name, value)
		}
	}
	return size
}
