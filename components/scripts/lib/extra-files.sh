#!/bin/bash
# A component's extraFiles lie in a folder that is named after their contents. So a change restarts the component, and a
# manifest that is rolled back finds the files that it had. Part of control-plane-files.sh.

extra_files=/etc/kubernetes/extra-files

# Usage: install_extra_files COMPONENT. The key is a salt, as the folder's name shows in the pod.
install_extra_files() {
  local file folder files=("extra.$1."*)
  [[ -f ${files[0]} ]] || return 0
  folder=$extra_files/$1-$(sha256sum ca.key "${files[@]}" | sha256sum | cut -c-16)
  for file in "${files[@]}"; do
    put "$file" "$folder/${file#extra."$1".}"
  done
  sed -i "s|path: $extra_files/$1\$|path: $folder|" "staged/manifests/$1.yaml"
}

remove_unused_extra_files() {
  local folder
  for folder in "$extra_files"/*; do
    grep -qsF "path: $folder" /etc/kubernetes/manifests/kube-*.yaml || rm -rf "$folder"
  done
}
