package maintain_test

import (
	"testing"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/store/storetest"
)

func TestAnUpgradeShowsTwoClustersThatItFindsToBeOne(t *testing.T) {
	onEach(t, func(s shop, source string) {
		exec := func(statements ...string) {
			for _, statement := range statements {
				must(storetest.SQL(s.t, source).Exec(statement))
			}
		}
		// An earlier release read one printing of the crash differently.
		misread := s.crash(0, "v1.0.0", 1).Crashes[0].ClusterID
		exec(`UPDATE signatures SET signature = '1:old'`, `UPDATE crashes SET signature = '1:old'`, `UPDATE cluster_tallies SET signature = '1:old'`, `DELETE FROM signature_keys`)
		s.in = ingest.New(s.db, ingest.Options{})
		other := s.crash(0, "v1.0.0", 1).Crashes[0].ClusterID
		exec(`INSERT INTO conversions VALUES ('sign again')`)
		s.check(s.FinishUpgrade(s.t.Context()))

		similar := must(s.db.Neighbours(s.t.Context(), []int64{misread}))[misread]
		if misread == other || len(similar) != 1 || similar[0].Cluster != other {
			s.t.Errorf("cluster %d is similar to %v, want %d", misread, similar, other)
		}
		if c := must(s.db.Cluster(s.t.Context(), misread)); c.ID != misread || c.Count != 1 {
			s.t.Errorf("the upgrade has moved a crash: %+v", c)
		}
	})
}
