package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"os/user"
	"slices"
	"strings"

	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/config"
)

// association is a user's place in a team, or with no user the team itself.
type association struct {
	user, first string // first is the user's default team
	team        *config.TeamRules
}

var associationFields = []reportField[association]{
	{"Account", 10, func(a association) string { return a.team.Name }},
	{"User", 10, func(a association) string { return a.user }},
	{"DefaultAccount", 10, func(a association) string { return a.first }},
	{"Cluster", 10, always[association](option.Cluster)},
	{"ParentName", 10, func(a association) string { return cmp.Or(a.team.Parent, new(config.TeamRules)).Name }},
	{"Share", 9, func(a association) string { return map[bool]string{true: fmt.Sprint(a.team.Weight)}[a.user == ""] }},
	{"Partition", 10, always[association]("")},
	{"QOS", 20, always[association]("")},
}

// sacctmgr lists teams and their users, and changes nothing.
func (c *command) sacctmgr(args []string) error {
	options, words, err := c.read(args, "list user|account|association [NAMES] [user=NAMES] [account=NAMES] [format=FIELDS]",
		"associations/s immediate/i noheader/n parsable/p parsable2/P quiet/Q readonly/r")
	if err != nil {
		return err
	} else if len(words) < 2 || !begins(words[0], "list", 1) && !begins(words[0], "show", 2) {
		return errors.New("only list is supported, of user, account or association: teams are changed with 'berth config'")
	}
	var entity, format string
	switch {
	case begins(words[1], "users", 1):
		entity, format = "user", "User,DefaultAccount"
	case begins(words[1], "accounts", 2):
		entity, format = "account", "Account,ParentName,Share"
	case begins(words[1], "associations", 2):
		options["associations"] = []string{"true"}
	default:
		return fmt.Errorf("listing %s is not supported: there are user, account and association", words[1])
	}
	for _, word := range words[2:] {
		key, value, keyed := strings.Cut(word, "=")
		switch {
		case !keyed && begins(word, "withassociations", 5):
			options["associations"] = []string{"true"}
		case !keyed && strings.EqualFold(word, "where"), keyed && begins(key, "clusters", 1) && value == option.Cluster:
		case !keyed:
			options[entity] = append(options[entity], word)
		case begins(key, "format", 1) || begins(key, "users", 1) || begins(key, "accounts", 2) || begins(key, "names", 1):
			name := map[byte]string{'f': "format", 'u': "user", 'a': "account", 'n': entity}[strings.ToLower(key)[0]]
			options[name] = append(options[name], value)
		default:
			return fmt.Errorf("%s is not supported: there are user=, account= and format=", word)
		}
	}
	if options.has("associations") {
		format = "Cluster,Account,User,Share"
	}
	table, err := newReport(associationFields, entriesOf([]string{cmp.Or(strings.Join(options["format"], ","), format)}), options)
	if err != nil {
		return err
	}
	site, err := c.site()
	if err != nil {
		return err
	}
	table.begin(c.out)
	for _, a := range associationsOf(site.Config, options.list("user")) {
		wanted := a.user == "" && entity != "user" || a.user != "" && (options.has("associations") || entity == "user" && a.team.Name == a.first)
		if wanted && among(options.list("account"), a.team.Name) {
			table.add(c.out, a)
		}
	}
	return nil
}

// associationsOf returns those of some users, or else the teams and those of every user whom a team names.
func associationsOf(site *config.Resolved, users []string) (all []association) {
	if len(users) == 0 {
		for i, team := range site.Teams {
			all, users = append(all, association{team: team}), append(users, site.Document.Teams[i].Users...)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(users))) {
		teams := site.TeamsOf(name, groupsOf(name))
		for _, team := range teams {
			all = append(all, association{name, teams[0].Name, team})
		}
	}
	return all
}

// groupsOf returns a user's Unix groups on this machine, which stand in for those on the server.
func groupsOf(name string) (names []string) {
	var ids []string
	if account, err := user.Lookup(name); err == nil {
		ids, _ = account.GroupIds() // with none, the teams that name the user are still found
	}
	for _, id := range ids {
		if group, err := user.LookupGroupId(id); err == nil {
			names = append(names, group.Name)
		}
	}
	return names
}

// begins reports whether a word is a keyword, or at least so many letters of it.
func begins(word, keyword string, least int) bool {
	return len(word) >= least && strings.HasPrefix(keyword, strings.ToLower(word))
}
