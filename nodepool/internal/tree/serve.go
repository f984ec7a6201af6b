package tree

import (
	"slices"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/internal/preempt"
	"github.com/berth/berth/nodepool/internal/queue"
	"github.com/berth/berth/nodepool/internal/share"
)

// stage is one way of serving one level. A stage is walked only when no earlier one can do anything.
type stage struct {
	*share.Level
	kind    queue.Kind
	ownPool bool
}

// progress is how far a stage has dealt with the agenda.
type progress struct {
	read    int    // of gained
	cleanAt int64  // moves, when a walk last found nothing to do
	pause   *pause // nil unless a walk is under way
}

// stagesOf has fair-share work lend nothing that its own pool wants, and take nothing while there is free room.
func stagesOf(levels []share.Level) (stages []stage) {
	for i := range levels {
		level := &levels[i]
		if level.Tree == nil {
			stages = append(stages, stage{level, queue.AnyWalk, false})
			continue
		} else if level.Lends {
			stages = append(stages, stage{level, queue.ForRoom, true})
		}
		stages = append(stages, stage{level, queue.ForRoom, false}, stage{level, queue.ForClaims, false})
	}
	return stages
}

// lap is what a walk has done so far.
type lap struct {
	moves int64                // when it began
	gains int                  // the length of gained, then
	given map[*config.Pool]int // processes, by tree
}

// pause is a walk that ran out of time. It is immutable.
type pause struct {
	*queue.Pause
	lap
	at   int64        // moves
	memo preempt.Memo // as of then
}

// resume goes on with a walk that has paused, unless something has happened since: then earlier steps come first.
func (s *State) resume() bool {
	i := slices.IndexFunc(s.agenda.progress, func(p progress) bool { return p.pause != nil && p.pause.at == s.agenda.moves })
	if i >= 0 {
		s.line.Refresh(&s.shares, nil)
		s.walk(s.stages[i], &s.agenda.progress[i])
	}
	return i >= 0
}

// serve walks the first stage that can do anything, and reports whether there was one.
func (s *State) serve() bool {
	a := &s.agenda
	if a.progress == nil {
		a.progress = make([]progress, len(s.stages))
	}
	s.line.Refresh(&s.shares, nil)
	for i := range s.stages {
		if at := &a.progress[i]; at.cleanAt == a.moves || !s.line.Waiting(s.stages[i].ID) {
			at.read, at.pause = len(a.gained), nil
		} else if s.walk(s.stages[i], at) {
			return true
		}
	}
	a.sealed = len(a.gained)
	return false
}

// walk goes through one stage, and reports whether there may be more to do in it.
func (s *State) walk(stage stage, at *progress) bool {
	a := &s.agenda
	a.sealed = len(a.gained)
	w := spareWalks.Get().(*walk)
	defer w.recycle()
	w.State, w.stage, w.read, w.world = s, stage, at.read, s.world()
	w.lap = lap{a.moves, len(a.gained), map[*config.Pool]int{}}
	var from *queue.Pause
	if p := at.pause; p != nil && (stage.Tree != nil || p.at == a.moves) {
		from, w.moves, w.gains = p.Pause, p.moves, p.gains
		for tree, weight := range p.given {
			w.give(tree, weight)
		}
		if p.at == a.moves {
			w.memo = p.memo.Clone()
		}
	}
	if at.pause = nil; stage.Tree == nil {
		from = s.line.InOrder(&s.shares, stage.ID, from, w)
	} else {
		from = s.line.Fairly(&s.shares, stage.ID, stage.kind, from, w)
	}
	if from != nil {
		at.pause = &pause{from, w.lap, a.moves, w.memo}
		return true
	}
	if w.ended == 0 {
		at.read = w.gains
	}
	if a.moves == w.moves {
		at.cleanAt = a.moves
	}
	return a.moves != w.moves
}
