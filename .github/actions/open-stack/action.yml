name: Open the stack
description: Installs Pulumi and trades the job's OIDC token for access to the state, and to Azure if that is used.
inputs:
  backend-url:
    description: Where the state is. Empty means Pulumi Cloud.
  organization:
    description: The organisation on Pulumi Cloud.
  azure-client-id:
    description: The Azure identity that trusts this job's environment.
  azure-tenant-id:
    description: Its tenant.
  azure-subscription-id:
    description: The subscription.
runs:
  using: composite
  steps:
    - uses: pulumi/actions@v6
      with:
        pulumi-version: 3.248.0
    - if: inputs.backend-url == ''
      uses: pulumi/auth-actions@v1
      with:
        organization: ${{ inputs.organization }}
        requested-token-type: urn:pulumi:token-type:access_token:organization
    - if: inputs.backend-url != ''
      shell: bash
      env:
        BACKEND_URL: ${{ inputs.backend-url }}
      run: echo "PULUMI_BACKEND_URL=$BACKEND_URL" >>"$GITHUB_ENV"
    # State in blob storage and `bulkhead verify` go through the Azure CLI.
    - if: inputs.azure-client-id != ''
      uses: azure/login@v2
      with:
        client-id: ${{ inputs.azure-client-id }}
        tenant-id: ${{ inputs.azure-tenant-id }}
        subscription-id: ${{ inputs.azure-subscription-id }}
    # The provider asks for tokens itself, so that a long `up` outlives the first.
    - if: inputs.azure-client-id != ''
      shell: bash
      env:
        ARM_USE_OIDC: "true"
        ARM_CLIENT_ID: ${{ inputs.azure-client-id }}
        ARM_TENANT_ID: ${{ inputs.azure-tenant-id }}
        ARM_SUBSCRIPTION_ID: ${{ inputs.azure-subscription-id }}
      run: env | grep '^ARM_' >>"$GITHUB_ENV"
