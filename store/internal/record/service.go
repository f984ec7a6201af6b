package record

import "github.com/berth/berth/nodepool/model"

// service leaves out RollBack, which a patch uses up.
func service(c *Codec, s *model.ServiceSpec) {
	optional(c, 1, &s.Health, func(c *Codec, k *model.HealthCheck) {
		word(c, 1, &k.HTTP)
		flag(c, 2, &k.TCP)
		words(c, 3, &k.Command)
		number(c, 4, &k.Every)
		number(c, 5, &k.Failures)
		number(c, 6, &k.StartWithin)
	})
	number(c, 2, &s.Linger)
	flag(c, 3, &s.StopFirst)
}

func roster(c *Codec, r *model.Roster) {
	number(c, 1, &r.Version)
	number(c, 2, &r.Versions)
	optional(c, 3, &r.Stable, func(c *Codec, v *model.Version) {
		number(c, 1, &v.Number)
		shared(c, 2, &v.Shape, c.shapes, shape)
		shared(c, 3, &v.Exec, c.execs, exec)
	})
	optional(c, 4, &r.Halted, crash)
	list(c, 5, &r.Replicas, func(c *Codec, r *model.Replica) {
		number(c, 1, &r.Runs)
		number(c, 2, &r.Streak)
		optional(c, 3, &r.Last, crash)
	})
	number(c, 6, &r.Crashes)
	number(c, 7, &r.Recent)
	number(c, 8, &r.CrashedAt)
}

func crash(c *Codec, k *model.Crash) {
	number(c, 1, &k.Serial)
	number(c, 2, &k.Index)
	number(c, 3, &k.Version)
	word(c, 4, &k.Machine)
	number(c, 5, &k.At)
	text(c, 6, &k.Cause)
}
