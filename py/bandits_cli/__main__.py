from bandits_cli import main

raise SystemExit(main())
