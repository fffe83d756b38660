name: Open the stack
description: Installs Pulumi and trades the job's OIDC token for access to the state, and to Azure if that is used.
inputs:
  backend-url:
    description: Where the state is. Empty means Pulumi Cloud.
  organization:
    description: The organisation on Pulumi Cloud.
  user:
    description: The user on Pulumi Cloud, whose Individual edition gives personal tokens alone.
  azure-client-id:
    description: The Azure identity that trusts this job's environment.
  azure-tenant-id:
    description: Its tenant.
  azure-subscription-id:
    description: The subscription.
runs:
  using: composite
  steps:
    - uses: pulumi/actions@8582a9e8cc630786854029b4e09281acd6794b58 # v6.6.1
      with:
        pulumi-version: 3.248.0
    - if: inputs.backend-url == ''
      uses: pulumi/auth-actions@1c89817aab0c66407723cdef72b05266e7376640 # v1.0.1
      with:
        organization: ${{ inputs.organization || inputs.user }}
        requested-token-type: urn:pulumi:token-type:access_token:${{ inputs.user != '' && 'personal' || 'organization' }}
        scope: ${{ inputs.user != '' && format('user:{0}', inputs.user) || '' }}
        # Seconds: as long as a job may run.
        token-expiration: 18000
    - if: inputs.backend-url != ''
      shell: bash
      env:
        BACKEND_URL: ${{ inputs.backend-url }}
      run: echo "PULUMI_BACKEND_URL=$BACKEND_URL" >>"$GITHUB_ENV"
    # The provider and Bulkhead ask for tokens themselves, so that a long `up` outlives the first.
    - if: inputs.azure-client-id != ''
      shell: bash
      env:
        ARM_USE_OIDC: "true"
        ARM_CLIENT_ID: ${{ inputs.azure-client-id }}
        ARM_TENANT_ID: ${{ inputs.azure-tenant-id }}
        ARM_SUBSCRIPTION_ID: ${{ inputs.azure-subscription-id }}
      run: env | grep '^ARM_' >>"$GITHUB_ENV"
    # So does the engine, for state in blob storage and keys in a vault.
    - if: inputs.azure-client-id != ''
      shell: bash
      env:
        AZURE_CLIENT_ID: ${{ inputs.azure-client-id }}
        AZURE_TENANT_ID: ${{ inputs.azure-tenant-id }}
        AZURE_FEDERATED_TOKEN_FILE: ${{ runner.temp }}/azure-token
      run: |
        bash "$GITHUB_ACTION_PATH/federated-token.sh" "$AZURE_FEDERATED_TOKEN_FILE"
        env | grep -E '^AZURE_(CLIENT_ID|TENANT_ID|FEDERATED_TOKEN_FILE)=' >>"$GITHUB_ENV"
