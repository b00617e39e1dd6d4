# Releases a tag such as v1.2.3. The images go to this repository's packages on GitHub. For another
# registry, set the variable REGISTRY and the secrets REGISTRY_USER and REGISTRY_PASSWORD.
name: release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
permissions:
  contents: write
  packages: write
jobs:
  release:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v4
      with:
        persist-credentials: false
    - uses: actions/setup-go@v5
      with:
        go-version: stable
        cache: false
    - name: Test
      run: make test-unit
    - name: Log in to the registry
      env:
        REGISTRY: ${{ vars.REGISTRY }}
        REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
        REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        GH_TOKEN: ${{ github.token }}
      run: |
        if [ -z "$REGISTRY" ]; then
          REGISTRY=ghcr.io/${GITHUB_REPOSITORY,,} REGISTRY_USER=$GITHUB_ACTOR REGISTRY_PASSWORD=$GH_TOKEN
        fi
        docker login --username "$REGISTRY_USER" --password-stdin "${REGISTRY%%/*}" <<<"$REGISTRY_PASSWORD"
        echo "REGISTRY=$REGISTRY" >>"$GITHUB_ENV"
    - name: Build and push
      run: |
        make release REGISTRY="$REGISTRY" VERSION="$GITHUB_REF_NAME" \
          DOWNLOAD_URL="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
    - name: Publish the files
      env:
        GH_TOKEN: ${{ github.token }}
      run: |
        # A version such as v1.2.3-rc.1 must not become the latest release.
        prerelease=false
        if [[ $GITHUB_REF_NAME == *-* ]]; then prerelease=true; fi
        gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes --prerelease="$prerelease" dist/*
