package account

import "errors"

// ErrNoServiceProvider is the error for a cluster that assumes a role when there is no identity to assume it with.
var ErrNoServiceProvider = errors.New(
	"the ClusterDeployment assumes a role, but no Secret is named to assume it with: " +
		"name one in HiveConfig's spec.serviceProviderCredentialsConfig or in " +
		"HIVE_AWS_SERVICE_PROVIDER_CREDENTIALS_SECRET " +
		"(if the role trusts poolkeeper's own identity, pass --allow-hub-identity instead)")
