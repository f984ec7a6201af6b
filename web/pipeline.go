package web

import (
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/server/ops"
)

// A pipeline is jobs as a graph that runs from left to right. Its lengths are in pixels.
type pipeline struct {
	Width, Height int
	Nodes         []*stageNode
	Edges         []stageEdge
	Stuck         []*stageNode
	Partial       bool
}

type stageNode struct {
	ops.Stage
	X, Y    int
	Current bool
	Trouble string // why the pipeline is stuck here, if it is
	column  int
}

type stageEdge struct{ Path, Mark, Title string }

const (
	mostStages = 40

	nodeWidth, nodeHeight = 168, 50 // as in the template
	columnGap, rowGap     = 44, 16
	graphMargin           = 4
)

func pipelineOf(stages []ops.Stage, current int64) *pipeline {
	if len(stages) < 2 {
		return nil
	}
	p, nodes := new(pipeline), map[nodepool.JobID]*stageNode{}
	for _, stage := range stages {
		node := &stageNode{Stage: stage, Current: stage.ID == current, column: -1}
		p.Nodes, nodes[nodepool.JobID(stage.ID)], p.Partial = append(p.Nodes, node), node, p.Partial || stage.LeftOut > 0
	}
	p.arrange(nodes)
	for _, node := range p.Nodes {
		for _, need := range node.Needs {
			from := nodes[need.Job]
			p.Edges = append(p.Edges, edgeOf(from, node, need))
			if need.Broken && !node.State.Ended() {
				from.Trouble = fmt.Sprintf("it ended as %s, so what job %d waits for cannot happen", from.State, node.ID)
			}
		}
		if d := node.Deferral; d != nil && d.ActionBy != nil && d.Code != nodepool.DependencyFailed {
			if node.Trouble = d.Message; node.Current {
				node.Trouble = "this job, for the reason below"
			}
		}
	}
	p.Stuck = slices.DeleteFunc(slices.Clone(p.Nodes), func(n *stageNode) bool { return n.Trouble == "" })
	return p
}

// arrange puts each job in the column after the last that it waits for, about level with those.
func (p *pipeline) arrange(nodes map[nodepool.JobID]*stageNode) {
	var columnOf func(*stageNode) int
	columnOf = func(node *stageNode) int {
		if node.column < 0 {
			node.column = 0
			for _, need := range node.Needs {
				node.column = max(node.column, columnOf(nodes[need.Job])+1)
			}
		}
		return node.column
	}
	columns := make([][]*stageNode, len(p.Nodes))
	for _, node := range p.Nodes {
		columns[columnOf(node)] = append(columns[columnOf(node)], node)
	}
	level := func(node *stageNode) (y int) {
		for _, need := range node.Needs {
			y += nodes[need.Job].Y / len(node.Needs)
		}
		return y
	}
	for _, column := range columns {
		slices.SortStableFunc(column, func(a, b *stageNode) int { return level(a) - level(b) })
		for row, node := range column {
			node.X, node.Y = graphMargin+node.column*(nodeWidth+columnGap), graphMargin+row*(nodeHeight+rowGap)
			p.Width, p.Height = max(p.Width, node.X+nodeWidth+graphMargin), max(p.Height, node.Y+nodeHeight+rowGap)
		}
	}
	p.Nodes = slices.Concat(columns...)
}

func edgeOf(from, to *stageNode, need ops.Need) stageEdge {
	x, y := from.X+nodeWidth, from.Y+nodeHeight/2
	edge := stageEdge{Path: fmt.Sprintf("M%d %d", x, y), Mark: "awaited", Title: fmt.Sprintf("Job %d after job %d, on %s", to.ID, from.ID, need.On)}
	bend := func(toY int) {
		edge.Path += fmt.Sprintf("C%d %d %[1]d %[3]d %d %[3]d", x+columnGap/2, y, toY, x+columnGap)
		x, y = x+columnGap, toY
	}
	// One that passes other columns runs between their rows, so that it seems to end at none of them.
	if to.column > from.column+1 {
		bend(from.Y + nodeHeight + rowGap/2)
		x = to.X - columnGap
		edge.Path += fmt.Sprint("H", x)
	}
	if bend(to.Y + nodeHeight/2); need.Broken {
		edge.Mark = "broken"
	} else if need.Met {
		edge.Mark = "met"
	}
	return edge
}

func (n *stageNode) Label() string {
	if n.Name == "" {
		return "Job"
	}
	return prose.Clip(n.Name, 20-len(fmt.Sprint(n.ID)))
}

// Status is how the job stands, in a few words.
func (n *stageNode) Status() string {
	switch t := n.Tasks; {
	case n.State == nodepool.Deferred && n.Deferral != nil:
		return prose.Clip(reasonLabel(string(n.Deferral.Code)), 25)
	case t != nil && t.Failed > 0:
		return fmt.Sprintf("%s of %s failed", number(t.Failed), number(t.Total()))
	case t != nil && n.State == nodepool.Running:
		return fmt.Sprintf("%s of %s done", number(t.Succeeded), number(t.Total()))
	}
	return capitalised(string(n.State))
}

// Mark is the state whose colour it has.
func (n *stageNode) Mark() string {
	if n.State == nodepool.Deferred {
		return "waiting"
	}
	return string(n.State)
}
