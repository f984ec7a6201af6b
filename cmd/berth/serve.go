package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server"
	"github.com/berth/berth/store/embedded"
)

// startPatience is how long connections are left queued, rather than told 503, while state loads.
const startPatience = 3 * time.Second

type serveCmd struct {
	listenFlags
	databaseFlags
	Demo bool `env:"BERTH_DEMO" help:"Run a sample cluster on a throwaway database."`

	Retention        string        `env:"BERTH_RETENTION" placeholder:"DURATION" help:"Delete finished jobs, their history and output after this long, such as 90d (default: keep them)."`
	MaxLiveJobs      *int          `env:"BERTH_MAX_LIVE_JOBS" placeholder:"N" help:"The most unfinished jobs that one user may have (default 500,000)."`
	MaxLiveProcesses *int          `env:"BERTH_MAX_LIVE_PROCESSES" placeholder:"N" help:"The most processes that one user's unfinished jobs may ask to run at once (default 2,000,000)."`
	MaxOutput        quantity.Size `env:"BERTH_MAX_OUTPUT" default:"16GiB" placeholder:"SIZE" help:"The most output that the database keeps for one user; the rest stays on machines (default 16GiB)."`
	MaxConnections   *int          `env:"BERTH_MAX_CONNECTIONS" placeholder:"N" help:"The most open connections (default 20,000)."`

	DownAfter quantity.Duration `env:"BERTH_DOWN_AFTER" default:"60s" placeholder:"DURATION" help:"Mark a machine down when its agent has been silent this long (default 60s)."`

	NotifyCommand string `env:"BERTH_NOTIFY_COMMAND" placeholder:"COMMAND" help:"A shell command that sends a job's notice, which it reads as JSON."`

	logFlags
}

func (*serveCmd) Help() string {
	return "With no --database-url it runs a private PostgreSQL in the data directory. BERTH_ADMIN_TOKEN sets the first " +
		"admin token; otherwise one is made, which this account's berth commands find by themselves."
}

func (cmd *serveCmd) Run(ctx context.Context, g *Globals) error {
	options, err := cmd.options(g)
	if err != nil {
		return fail(exitUsage, "%v", err)
	}
	// First, so that a busy port is reported before any database is made.
	listener, err := cmd.listen()
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	if options.AdvertiseURL, err = cmd.advertised(listener); err != nil {
		return fail(exitUsage, "%v", err)
	}
	options.OwnCertificate = cmd.makesCertificate(listener)
	if options.PublicURLs, err = cmd.public(); err != nil {
		return fail(exitUsage, "%v", err)
	}
	collectSeldom()

	if cmd.Demo {
		err = cmd.runDemo(ctx, options, listener)
	} else {
		err = cmd.withDatabase(ctx, embedded.Start, embedded.Options{Log: options.Log}, func(url string) error {
			dir, err := cmd.dataDir()
			if err != nil && givenAdminToken() == "" {
				return err
			}
			options.DatabaseURL = url
			return cmd.serve(ctx, options, listener, dir)
		})
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil // stopped while starting
	}
	return err
}

// serve runs an instance until ctx ends. Admin tokens are kept in dir.
func (cmd *serveCmd) serve(ctx context.Context, options server.Options, listener net.Listener, dir string) error {
	log := options.Log
	instance, err := server.Open(ctx, options)
	if err != nil {
		return err
	}
	defer instance.Close()
	if !cmd.Demo {
		if err := cmd.retireEmbedded(); err != nil {
			return err
		}
	}
	admin := &localAdmin{instance: instance, dir: dir, address: listener.Addr().String(), log: log}
	if certificate := instance.Certificate(); certificate != nil {
		admin.url = cmd.browserURL(listener) + "#" + client.PinOf(certificate)
		if options.OwnCertificate {
			announceCertificate(log, certificate, dir)
		}
	}
	if err := admin.establish(ctx); err != nil {
		return err
	}
	defer admin.withdraw()

	var background sync.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	greeting := welcome{url: cmd.browserURL(listener), admin: admin.token, public: instance.Certificate() != nil || cmd.InsecureHTTP}
	if cmd.Demo {
		if greeting.demo, err = loadDemo(ctx, instance, admin.token); err != nil {
			return err
		}
		background.Go(func() { greeting.demo.Run(ctx, log) })
	}
	admin.awaitAcceptance(ctx)
	manageMemory(ctx)
	log.Info().Str("url", greeting.url).Str("data_dir", dir).Str("version", options.Version).Msg("listening")
	background.Go(func() { greeting.print(ctx, instance) })

	// The token is withdrawn before the port is given up.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	background.Go(func() {
		defer stop()
		admin.follow(ctx)
		admin.withdraw()
		log.Info().Msg("stopping")
	})
	return instance.Serve(serving, listener)
}

func (cmd *serveCmd) options(g *Globals) (options server.Options, err error) {
	options.Version, options.NotifyCommand = versionText(), strings.TrimSpace(cmd.NotifyCommand)
	if options.MaxLiveJobs, err = positive("--max-live-jobs", cmd.MaxLiveJobs); err != nil {
		return options, err
	}
	if options.MaxLiveProcesses, err = positive("--max-live-processes", cmd.MaxLiveProcesses); err != nil {
		return options, err
	}
	if options.MaxOutput = int64(cmd.MaxOutput); options.MaxOutput < 1 {
		return options, errors.New("--max-output must be more than 0")
	}
	if options.MaxConnections, err = positive("--max-connections", cmd.MaxConnections); err != nil {
		return options, err
	}
	if strings.ContainsFunc(givenAdminToken(), func(r rune) bool { return r <= ' ' || r > '~' }) {
		return options, errors.New("BERTH_ADMIN_TOKEN may hold only ASCII letters, digits and punctuation")
	}
	if options.Retention, err = parseRetention(cmd.Retention); err != nil {
		return options, fmt.Errorf("--retention: %w", err)
	}
	if options.DownAfter = time.Duration(cmd.DownAfter); options.DownAfter < time.Second {
		return options, errors.New("--down-after must be at least 1s")
	}
	usual := zerolog.InfoLevel
	if cmd.Demo {
		usual = zerolog.WarnLevel // its steady decisions would scroll the welcome away
	}
	if options.Log, err = cmd.logger(usual); err != nil {
		return options, err
	}
	options.Certificate, options.Roots, err = cmd.loadTLS(g.CACert)
	return options, err
}

// positive gives 0, which leaves the server its default, for a flag that is not set.
func positive(flag string, value *int) (int, error) {
	if value == nil {
		return 0, nil
	}
	if *value < 1 {
		return 0, fmt.Errorf("%s must be at least 1", flag)
	}
	return *value, nil
}

// months matches what may be meant as months. Reading it as minutes would delete nearly everything.
var months = regexp.MustCompile(`(?i)^[0-9.]+ *m$`)

func parseRetention(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return 0, nil
	}
	if months.MatchString(text) {
		return 0, fmt.Errorf("%s could be minutes or months: write it in days, hours or seconds, such as 180d", text)
	}
	retention, err := quantity.ParseDuration(text)
	return time.Duration(retention), err
}
