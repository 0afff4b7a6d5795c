package results_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"mien/sinks/results"
)

func zoneNamed(t testing.TB, name string) *time.Location {
	zone, err := results.LoadTimezone(name)
	require.NoError(t, err)
	return zone
}

func moment(t testing.TB, text string) time.Time {
	parsed, err := time.Parse("2006-01-02T15:04Z07:00", text)
	require.NoError(t, err)
	return parsed
}

func TestPeriodsFollowTheClock(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		zone           string
		every          time.Duration
		at, start, end string
	}{
		{"Europe/Berlin", time.Hour, "2026-03-29T01:30+01:00", "2026-03-29T01:00+01:00", "2026-03-29T03:00+02:00"},
		{"Europe/Berlin", time.Hour, "2026-10-25T02:30+02:00", "2026-10-25T02:00+02:00", "2026-10-25T02:00+01:00"},
		{"Europe/Berlin", time.Hour, "2026-10-25T02:30+01:00", "2026-10-25T02:00+01:00", "2026-10-25T03:00+01:00"},
		{"Europe/Berlin", 6 * time.Hour, "2026-10-25T05:00+01:00", "2026-10-25T00:00+02:00", "2026-10-25T06:00+01:00"},
		{"Europe/Berlin", 7 * day, "2026-10-25T23:00+01:00", "2026-10-19T00:00+02:00", "2026-10-26T00:00+01:00"},
		{"Europe/Berlin", time.Hour, "2040-12-31T12:10+01:00", "2040-12-31T12:00+01:00", "2040-12-31T13:00+01:00"},
		{"Asia/Kathmandu", time.Hour, "2026-05-01T08:10+05:45", "2026-05-01T08:00+05:45", "2026-05-01T09:00+05:45"},
		{"America/Havana", day, "2026-03-08T12:00-04:00", "2026-03-08T01:00-04:00", "2026-03-09T00:00-04:00"},
		{"America/Havana", day, "2026-11-01T12:00-05:00", "2026-11-01T00:00-04:00", "2026-11-02T00:00-05:00"},
	} {
		periods, at := results.Periods{Every: c.every, Zone: zoneNamed(t, c.zone)}, moment(t, c.at)
		require.Equal(t, c.start, periods.Start(at).Format("2006-01-02T15:04Z07:00"), c)
		require.Equal(t, c.end, periods.End(at).Format("2006-01-02T15:04Z07:00"), c)
	}
}

func TestPeriodsLeaveNoGapAndNoOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, name := range []string{"UTC", "Europe/Berlin", "Australia/Lord_Howe", "America/Santiago", "Africa/Casablanca"} {
		zone := zoneNamed(t, name)
		for _, minutes := range []time.Duration{15, 45, 60, 90, 120, 1440, 7 * 1440} {
			periods := results.Periods{Every: minutes * time.Minute, Zone: zone}
			for range 200 {
				at := time.Unix(1.7e9+random.Int64N(1e8), 0).In(zone)
				if change, _ := at.ZoneBounds(); !change.IsZero() {
					at = change.Add(time.Duration(random.IntN(480)-240) * time.Minute)
				}
				start, end := periods.Start(at), periods.End(at)
				require.True(t, !start.After(at) && end.After(at), "%v %v", periods, at)
				require.True(t, periods.Start(end).Equal(end) && periods.End(start).Equal(end), "%v %v", periods, at)
				require.True(t, periods.Start(end.Add(-1)).Equal(start), "%v %v", periods, at)
			}
		}
	}
}

func TestMomentsAsPeopleTypeThem(t *testing.T) {
	now := moment(t, "2026-10-26T00:30+01:00").In(zoneNamed(t, "Europe/Berlin"))
	for text, want := range map[string]string{
		"Yesterday":              "2026-10-25T00:00+02:00",
		"today":                  "2026-10-26T00:00+01:00",
		" 2026-07-01":            "2026-07-01T00:00+02:00",
		"2026-07-01 8:05":        "2026-07-01T08:05+02:00",
		"2026-10-25T03:00:00":    "2026-10-25T03:00+01:00",
		"2026-10-25 02:30+01:00": "2026-10-25T02:30+01:00",
		"2026-07-01T06:00:00Z":   "2026-07-01T08:00+02:00",
	} {
		got, err := results.ParseMoment(text, now)
		require.NoError(t, err, text)
		require.True(t, moment(t, want).Equal(got), "%s gives %v", text, got)
	}
	for text, message := range map[string]string{
		"2026-03-29 02:30": "skip",
		"2026-10-25 02:30": "add +02:00 for the first, or +01:00 for the second",
		"01/02/2026":       "is not a date",
		"2026-02-30":       "is not a date",
	} {
		_, err := results.ParseMoment(text, now)
		require.ErrorContains(t, err, message)
	}
}
