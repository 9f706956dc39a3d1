package inspect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"k8s.io/client-go/rest"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub/predecessor"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/account"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
)

// lazyAccounts reads HiveConfig, for the service provider's Secret, when the first account is asked for.
type lazyAccounts struct {
	hub     rest.Interface
	policy  account.Policy
	secrets model.Secrets

	once     sync.Once
	accounts *account.Accounts
	// unread is why HiveConfig could not be read. It matters only to the clusters that then lack credentials.
	unread error
}

func (l *lazyAccounts) of(ctx context.Context, cluster *hivev1.ClusterDeployment) (subnet.Account, error) {
	l.once.Do(func() {
		var config *predecessor.Config
		if config, l.unread = predecessor.ReadConfig(ctx, l.hub); config != nil {
			l.policy = account.PolicyFromEnv(config.Environment(os.Getenv), l.policy.AllowHubIdentity)
		}
		l.accounts = account.New(l.policy, l.secrets)
	})
	found, err := l.accounts.Of(ctx, cluster)
	if errors.Is(err, account.ErrNoServiceProvider) && l.unread != nil {
		return found, fmt.Errorf("the ClusterDeployment assumes a role with the Secret that HiveConfig names, "+
			"but poolkeeper %w", l.unread)
	}
	return found, err
}
