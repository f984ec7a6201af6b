package web

func (s *site) setLogin(v *visit) (answer, error) {
	machine, err := s.ops.SetLogin(v.Context(), v.caller, v.PathValue("name"), v.typed().Get("login") == "true")
	if machine.Login {
		return redirect{machineURL(machine.Name), "People on " + machine.Name + " need no token now."}, err
	}
	return redirect{machineURL(machine.Name), machine.Name + " is not a login machine."}, err
}
