# The program holds the recorder's agent, bridge and NIF itself, and looks for no file, so the tree can be moved.
share = get_option('datadir')
install_data('desktop/org.beamline.Beamline.desktop', install_dir: share / 'applications')
install_data('desktop/org.beamline.Beamline.metainfo.xml', install_dir: share / 'metainfo')
install_data('desktop/org.beamline.Beamline.xml', install_dir: share / 'mime/packages')
install_subdir('../resources/icons/scalable', install_dir: share / 'icons/hicolor')
install_subdir('samples', install_dir: share / 'beamline')
install_man('beamline.1')
install_data('completions/beamline', install_dir: share / 'bash-completion/completions')
install_data('completions/_beamline', install_dir: share / 'zsh/vendor-completions')
install_data('completions/beamline.fish', install_dir: share / 'fish/vendor_completions.d')
install_data('../README.md', install_dir: share / 'doc/beamline')
install_subdir('../docs', install_dir: share / 'doc/beamline')
gnome.post_install(update_desktop_database: find_program('update-desktop-database', required: false).found(),
  update_mime_database: find_program('update-mime-database', required: false).found(),
)
